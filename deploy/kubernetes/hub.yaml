# The hub is the steward that admits the peers. It serves no agents.
apiVersion: v1
kind: Service
metadata:
  name: witan-hub
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: witan, role: hub}
  ports:
    - {name: mesh, port: 7420}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: witan-hub
spec:
  serviceName: witan-hub
  replicas: 1
  selector:
    matchLabels: {app: witan, role: hub}
  template:
    metadata:
      labels: {app: witan, role: hub}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7422"}
    spec:
      automountServiceAccountToken: false
      # A Service named "witan" would otherwise add WITAN_ variables of its own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # keeps the home's files private
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: peer
          image: witan
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - {name: WITAN_LISTEN, value: /ip4/0.0.0.0/tcp/7420}
            - {name: WITAN_ANNOUNCE, value: "/dns4/$(POD).witan-hub.$(NAMESPACE).svc/tcp/7420"}
            - {name: WITAN_METRICS, value: "0.0.0.0:7422"}
          ports:
            - {name: mesh, containerPort: 7420}
            - {name: metrics, containerPort: 7422}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/witan}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
