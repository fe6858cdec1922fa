name: A week of three teams
randomSeed: 7
queues:
  # Two gangs of 8 whole nodes a day, each within one hall, and a last step that waits for a third.
  - name: training
    weight: 2
    jobTemplates:
      - id: daily
        number: 16
        gangCardinality: 8
        priorityClassName: protected
        requirements: &whole-node
          resourceRequirements:
            requests: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8}
        runtimeDistribution: {minimum: 9h}
        earliestSubmitTime: 6h
        repeat: {numTimes: 6, period: 24h}
      - id: pretrain
        number: 4
        gangCardinality: 4
        priorityClassName: protected
        requirements: *whole-node
        runtimeDistribution: {minimum: 72h}
      - id: fine-tune
        number: 4
        dependencies: [pretrain]
        requirements: *whole-node
        runtimeDistribution: {minimum: 4h, tailMean: 4h}

  # Borrows every idle GPU, and gives it back when the others want it.
  - name: sweeps
    weight: 1
    jobTemplates:
      - number: 600
        jobSet: search
        requirements: &one-gpu
          resourceRequirements:
            requests: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}
        runtimeDistribution: {minimum: 1h, tailMean: 2h}
        repeat: {numTimes: 9, period: 18h}

  - name: notebooks
    weight: 1
    jobTemplates:
      - number: 12
        priorityClassName: protected
        requirements: *one-gpu
        runtimeDistribution: {minimum: 30m, tailMean: 2h}
        repeat: {numTimes: 160, period: 1h}
