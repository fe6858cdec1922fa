name: Two halls of 16 GPU nodes
pendingDelayDistribution: {minimum: 10s, tailMean: 20s}
workflowManagerDelayDistribution: {minimum: 1m}
clusters:
  - name: east
    pool: gpu
    nodeTemplates: &hall
      - number: 16
        totalResources:
          resources: {cpu: 96, memory: 768Gi, nvidia.com/gpu: 8}
  - name: west
    pool: gpu
    nodeTemplates: *hall
