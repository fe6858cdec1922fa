priorityClasses:
  batch: {priority: 0, preemptible: true}
  protected: {priority: 0, preemptible: false}
defaultPriorityClassName: batch
