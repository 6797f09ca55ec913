# SurGen's SR386 table as it was published, with leading zeros, stray spaces and stages of 3 and 3C.
# Its label is mismatch-repair immunohistochemistry. examples/README.md says where to get the data.
title: Loss of mismatch repair in SurGen, from the published table
patients: ../../../shared/data/clinical/SR386_labels.csv
id: case_id
targets:
  dmmr: {column: mmr_loss_binary, positive: [1], negative: [0]}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical:
    kind: table
    columns: [age_at_diagnosis, sex, site_of_tumour_grouping, stage]
    categories: [stage]

models:
  clinical_lr: {source: clinical, learner: logistic}
