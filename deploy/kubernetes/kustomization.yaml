# A hub and four voting peers. See docs/operating.md for the first start.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - hub.yaml
  - peers.yaml
  - network-policy.yaml
images:
  - name: witan
    newName: registry.example/witan # where you pushed deploy/Dockerfile's image
    newTag: latest
