# The demo. Its patients are synthetic, so its scores say nothing about real accuracy.
# Its network is tiny and starts from random weights, so that nothing is downloaded.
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

models:
  clinical_lr: {source: clinical, learner: logistic}
  colonoscopy:
    source: frames
    network: test_resnet
    pretrained: false
    learning_rate: 0.002
    epochs: 10

ensembles:
  vote: {method: soft, of: [clinical_lr, colonoscopy]}
  stack: {method: stack, learner: logistic, of: [colonoscopy], with: clinical}
