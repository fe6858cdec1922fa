kind: ConfigMap
data:
  muster.conf: |
    actions: "allocate"
    tiers: [plugins: [name: binpack, name: proportion]]
