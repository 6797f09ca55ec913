# Four published H&E slide models, stacked with five clinical columns: trained on TCGA, validated
# on CPTAC. examples/README.md says where to get the data.
title: Published slide scores with clinical columns
patients: ../../../shared/data/clinical/cohorts.csv
id: patient
site: hospital
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
exclude:
  - {reason: In a cohort with no slide scores, where: {cohort: [SurGen]}}
external:
  cptac: {where: {cohort: [CPTAC]}}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical: {kind: table, columns: [age, sex, side, stage, mucinous]}

models:
  clinical_lr: {source: clinical, learner: logistic}
  # The authors' scores are out of fold in TCGA, and their models never saw CPTAC.
  ctranspath_slidegraph:
    &published {scores: ../../../shared/data/msi_scores/msi.csv, column: ctranspath_slidegraph, trained_on: out_of_fold}
  ctranspath_clam: {<<: *published, column: ctranspath_clam}
  shufflenet_slidegraph: {<<: *published, column: shufflenet_slidegraph}
  shufflenet_clam: {<<: *published, column: shufflenet_clam}

ensembles:
  stack:
    method: stack
    learner: logistic
    of: [ctranspath_slidegraph, ctranspath_clam, shufflenet_slidegraph, shufflenet_clam]
    with: clinical

primary: stack
report: {subgroups: [side]}
