# Only peers reach the mesh, only pods labelled witan-agent reach the API, and
# only the monitoring namespace reads the metrics, which take no credential.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: witan
spec:
  podSelector:
    matchLabels: {app: witan}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {app: witan}}}]
      ports: [{port: 7420}]
    - from: [{podSelector: {matchLabels: {witan-agent: "true"}}}]
      ports: [{port: 7421}]
    - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
      ports: [{port: 7422}]
