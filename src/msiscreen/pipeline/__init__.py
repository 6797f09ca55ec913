"""What Snakemake calls: the plan of a run and the edges of its jobs."""
