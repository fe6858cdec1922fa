actions: [enqueue, allocate, reclaim, preempt, backfill]
tiers:
- plugins:
  - {name: gang, enableJobReady: &on true, disablePreemptable: no}
  - name: predicates
    arguments: {predicate.DiskPressureEnable: *on}
  - name: nodeorder
    arguments:
      leastrequested.weight: "2"
