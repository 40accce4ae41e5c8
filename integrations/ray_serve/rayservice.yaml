# The server as a KubeRay RayService. docs/deployment.md gives the commands.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: contract-guardian
spec:
  serveConfigV2: |
    proxy_location: EveryNode
    http_options:
      host: 0.0.0.0
      port: 8000
    applications:
      - name: contract-guardian
        import_path: api_contract_validator.server.web.ray_serve:application
        route_prefix: /
        deployments:
          - name: ContractGuardian
            num_replicas: 2
            ray_actor_options:
              num_cpus: 1
  rayClusterConfig:
    rayVersion: "2.61.0"
    # Worker pods are added until every replica has a place.
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # no replicas, and so no strangers' code, on the head
      template:
        spec:
          containers:
            - name: ray-head
              image: contract-guardian-ray:latest # your registry's name for it
              imagePullPolicy: IfNotPresent
              resources:
                requests: { cpu: "1", memory: 4Gi }
                limits: { cpu: "2", memory: 4Gi }
    workerGroupSpecs:
      - groupName: environments
        replicas: 1
        minReplicas: 1
        maxReplicas: 100
        rayStartParams:
          num-cpus: "2" # two replicas; the pod's other two cores are for Ray's proxy and graders
        template:
          spec:
            terminationGracePeriodSeconds: 150
            containers:
              - name: ray-worker
                image: contract-guardian-ray:latest
                imagePullPolicy: IfNotPresent
                env:
                  - name: EPISODE_STORE
                    valueFrom:
                      secretKeyRef: { name: contract-guardian, key: episode-store }
                  - name: PLAYGROUND_ORACLE # it gives the answers away
                    value: "off"
                  - name: LOG_DIR
                    value: /tmp/contract-guardian
                resources:
                  requests: { cpu: "4", memory: 4Gi }
                  limits: { cpu: "4", memory: 4Gi }
