# A study. Relative paths start at the folder above this one, and raw data is only ever read.
# Edit this file, then run `msiscreen check` and `msiscreen run` in that folder.

patients: data/patients.csv         # CSV, TSV or Excel, one row a patient
id: patient                         # the column of IDs
# site: hospital                    # the column that names the hospital or scanner

targets:
  msi: {column: msi, positive: [MSI-H], negative: [MSS, MSI-L]}
  # dmmr: {any_of: [MLH1, MSH2, MSH6, PMS2], positive: [lost], negative: [intact]}

# exclude:                          # each entry is a line in the flow chart
#   - {reason: Treated before imaging, where: {neoadjuvant: ["yes"]}}
# external:                         # no model learns from these patients
#   other_hospital: {where: {hospital: [Harbour]}}
#   later: {where: {diagnosed: {from: 2023-01-01}}}

split: {test: 0.2, folds: 5, seed: 0}     # drawn once, into splits/, and then locked

sources:
  clinical: {kind: table, columns: [age, sex, side, stage]}
  # frames: {kind: endoscopy, files: "data/frames/{patient}/*"}
  # he: {kind: slides, files: "data/slides/{patient}-*.svs"}
  # tiles: {kind: tiles, files: "data/tiles/{patient}/*"}
  # venous: {kind: radiomics, modality: ct, image: "data/ct/{patient}/venous", mask: "data/ct/{patient}/tumour.nii.gz"}

models:
  clinical_lr: {source: clinical, learner: logistic}
  # colonoscopy: {source: frames, network: resnet50}          # fine-tuned; best with a GPU
  # histology: {source: he, encoder: resnet50}                # frozen; the fast path on a CPU
  # signature: {source: venous}

# ensembles:
#   vote: {method: soft, of: [clinical_lr, colonoscopy]}
#   stack: {method: stack, of: [colonoscopy], with: clinical}
