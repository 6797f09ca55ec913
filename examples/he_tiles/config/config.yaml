# MSI in 214 TCGA patients from six H&E tiles each, joined to the clinical table.
# Patients without tiles stay in. examples/README.md says where to get the data.
title: MSI from H&E tiles and clinical columns
patients: ../../../shared/data/clinical/cohorts.csv
id: patient
site: hospital
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
exclude:
  - {reason: Not from TCGA, where: {cohort: {not: [TCGA]}}}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical: {kind: table, columns: [age, sex, side, stage, mucinous]}
  tiles: {kind: tiles, files: "../../../shared/data/he_tiles/tcga/{patient}/*.jpg"}

models:
  clinical_lr: {source: clinical, learner: logistic}
  swin_frozen: {source: tiles, encoder: swin_tiny_patch4_window7_224, learner: logistic}

ensembles:
  vote: {method: soft, of: [clinical_lr, swin_frozen]}
  stack: {method: stack, of: [clinical_lr, swin_frozen]}
