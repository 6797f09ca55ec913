# TCGA's tables as they were published: an Excel supplement of all gastrointestinal tumours, a
# second workbook of grades, and a cBioPortal file. examples/README.md says where to get the data.
title: MSI in TCGA, from the published tables
patients: ../../../shared/data/clinical/tcga_liu2018.xlsx
id: TCGA Participant Barcode
targets:
  msi: {column: MSI Status, positive: [MSI-H], negative: [MSS, MSI-L]}
exclude:
  - {reason: Not colorectal, where: {TCGA Project Code: {not: [COAD, READ]}}}
split: {test: 0, folds: 5, seed: 0}

sources:
  clinical:
    kind: table
    columns: [Age at initial pathologic diagnosis, Gender, Detailed Anatomic Site, Stage]
  grade:
    kind: table
    file: ../../../shared/data/clinical/tcga_grades.xlsx
    columns: [Histologic grade]
  histology:
    kind: table
    file: ../../../shared/data/clinical/tcga_cbioportal_sample.txt
    columns: [TUMOR_TYPE]

models:
  clinical_lr: {source: clinical, learner: logistic}
  pathology_lr: {source: [clinical, grade, histology], learner: logistic}
