# CPTAC's tables as cBioPortal gives them: the sample file, with its four `#` lines and
# `[Not Available]`, and the clinical download. examples/README.md says where to get the data.
title: MSI in CPTAC, from the published tables
patients: ../../../shared/data/clinical/cptac_cbioportal_sample.txt
id: PATIENT_ID
targets:
  msi: {column: MSI_STATUS, positive: [MSI-H], negative: [MSS]}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical:
    kind: table
    file: ../../../shared/data/clinical/cptac_coad.csv
    columns: [AGE, Sex, Tumor Site, Stage, Histology]

models:
  clinical_lr: {source: clinical, learner: logistic}
