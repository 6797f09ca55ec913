# The demo. Its patients are synthetic, so its scores say nothing about real accuracy.
# Its networks are tiny and start from random weights, so that nothing is downloaded.
title: Demo on synthetic patients (no evidence of accuracy)
patients: data/patients.csv
id: patient
site: hospital
targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
exclude:
  - {reason: Treated before imaging, where: {neoadjuvant: ["yes"]}}
external:
  harbour: {where: {hospital: [Harbour]}}
split: {test: 0.2, folds: 3, seed: 0}
rule_out: {sensitivity: 0.9, confidence: 0.9}

sources:
  clinical: {kind: table, columns: [age, sex, side, stage, haemoglobin, cea]}
  frames: {kind: endoscopy, files: "data/frames/{patient}/*", size: 64}
  he: {kind: slides, files: "data/slides/{patient}-*.tiff", size: 64, max_tiles: 5}
  venous:
    kind: radiomics
    modality: ct
    image: "data/ct/{patient}/venous.nii.gz"
    mask: "data/ct/{patient}/tumour.nii.gz"
    second_mask: "data/ct/{patient}/second.nii.gz"
  t2:
    kind: radiomics
    modality: mri
    image: "data/mri/{patient}/t2.nii.gz"
    mask: "data/mri/{patient}/tumour.nii.gz"

tissue: {classes: data/tissue_classes, network: test_resnet, pretrained: false}

models:
  clinical_lr: {source: clinical, learner: logistic}
  colonoscopy:
    source: frames
    network: test_resnet
    pretrained: false
    learning_rate: 0.002
    epochs: 8
  histology: {source: he, network: test_resnet, from_tissue: true, learning_rate: 0.002, epochs: 6}
  signature: {source: venous, select: [icc, mann_whitney, lasso, stepwise], learner: logistic}
  mri: {source: t2, select: [{mrmr: 20}], learner: svm, combat: true}

ensembles:
  vote: {method: soft, of: [clinical_lr, colonoscopy, histology, signature, mri]}
  stack: {method: stack, learner: logistic, of: [colonoscopy, histology, signature, mri], with: clinical}
  nomogram: {method: stack, learner: logistic, of: [signature], with: clinical}
