# The workflow holds a lock of its own, which the system frees even after kill -9.
nolock: true
rerun-incomplete: true
# Not `code`: each job's spec has a digest of its code, which a reinstall leaves as it is.
rerun-triggers: [mtime, params, input]
scheduler: greedy
quiet: [rules, host]
