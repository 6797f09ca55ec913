# Any scheduler with a command that submits a script and prints the job's ID. As written, PBS Pro.
# docs/cluster.md says how to adapt it.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster &&
  qsub -V -j oe -o logs/cluster/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -l walltime={resources.runtime}:00
cluster-generic-cancel-cmd: qdel
# Without a command that prints running, success or failed for an ID, the run waits for ever for a
# job that the scheduler has killed.
# cluster-generic-status-cmd: status.sh
# Jobs in the queue at once, and the most cores of one job.
jobs: 100
cores: 8
# Small jobs at once, on the machine that submits.
local-cores: 2
resources:
  # GPUs in use at once. With 0, networks run on CPUs.
  gpu: 0
  # The most that one job asks for, in MB and minutes. Keep them within the limits of the queue.
  mem_mb: 64000
  runtime: 1440
# Each retry doubles memory and run time.
retries: 2
keep-going: true
# Seconds until a file written on one node must show on another.
latency-wait: 60

# Each of these chains is one job of the scheduler.
groups:
  fit_learner: learner
  score_learner: learner
  fit_summary: summary
  score_summary: summary
  fit_ensemble: ensemble
  score_ensemble: ensemble
  evaluate_models: evaluation
  analyse_models: evaluation
  audit_models: evaluation
  draw_figures: evaluation
