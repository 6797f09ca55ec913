# MSI from five clinical columns: trained on TCGA, validated on SurGen and CPTAC.
# examples/README.md says where to get the data.
title: MSI from clinical columns
patients: ../../../shared/data/clinical/cohorts.csv
id: patient
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
external:
  surgen: {where: {cohort: [SurGen]}}
  cptac: {where: {cohort: [CPTAC]}}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical: {kind: table, columns: [age, sex, side, stage, mucinous]}

models:
  logistic: {source: clinical, learner: logistic}
  svm: {source: clinical, learner: svm}
  random_forest: {source: clinical, learner: random_forest}
  gradient_boosting: {source: clinical, learner: gradient_boosting}
  mlp: {source: clinical, learner: mlp}

ensembles:
  vote: {method: soft, of: [logistic, svm, random_forest, gradient_boosting, mlp]}
  stack: {method: stack, of: [logistic, svm, random_forest, gradient_boosting, mlp]}
