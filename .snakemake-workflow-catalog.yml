usage:
  mandatory-flags:
    desc: >-
      Install msiscreen beside Snakemake, since the Snakefile imports it, and start a config with
      `msiscreen init .`
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
