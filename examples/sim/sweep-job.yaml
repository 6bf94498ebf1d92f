# A sweep as a Kubernetes indexed Job: each pod runs one shard into a shared volume, and a pod that is
# evicted resumes where it stopped.
#
# Build the image from deploy/Dockerfile, and make a ReadWriteMany claim named sweep-results.
# When the Job is complete, run "peer sim merge /results" wherever that volume is mounted.
apiVersion: batch/v1
kind: Job
metadata:
  name: witan-sweep
spec:
  completionMode: Indexed
  completions: 8 # the N of --shard
  parallelism: 8
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: sweep
          image: witan
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          args:
            - sim
            - sweep
            - --preset=fleet
            - --members=60
            - --strategy=patient
            - --trials=1e8
            - --vary=quorum=6..20
            - --vary=correlation=0,0.01,0.05
            - --shard=$(SHARD)/8
            - --out=/results
          resources:
            requests: { cpu: "2", memory: 256Mi }
            limits: { cpu: "2", memory: 1Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: sweep-results
