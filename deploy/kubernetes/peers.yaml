# Each peer has its own key, vote, memory and tokens, so an agent calls one by
# name: https://witan-peer-0.witan-peer.NAMESPACE.svc:7421. The pods wait for their two secrets.
apiVersion: v1
kind: Service
metadata:
  name: witan-peer
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: witan, role: peer}
  ports:
    - {name: mesh, port: 7420}
    - {name: api, port: 7421}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: witan-peer
spec:
  serviceName: witan-peer
  replicas: 4
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: witan, role: peer}
  template:
    metadata:
      labels: {app: witan, role: peer}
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
            - {name: WITAN_ANNOUNCE, value: "/dns4/$(POD).witan-peer.$(NAMESPACE).svc/tcp/7420"}
            - {name: WITAN_METRICS, value: "0.0.0.0:7422"}
            - {name: WITAN_API, value: "0.0.0.0:7421"}
            - {name: WITAN_API_HOST, value: "$(POD).witan-peer,$(POD).witan-peer.$(NAMESPACE).svc"}
            - {name: WITAN_JOIN_FILE, value: /etc/witan/join/invitation}
            - {name: WITAN_TLS_CERT, value: /etc/witan/tls/tls.crt}
            - {name: WITAN_TLS_KEY, value: /etc/witan/tls/tls.key}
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
            - {name: invitation, mountPath: /etc/witan/join, readOnly: true}
            - {name: tls, mountPath: /etc/witan/tls, readOnly: true}
      volumes:
        - {name: invitation, secret: {secretName: witan-invitation}}
        - {name: tls, secret: {secretName: witan-tls}}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
