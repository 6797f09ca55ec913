# The CT paper: radiomics on three contrast phases, a signature for each and a fused one, a clinical
# model, and the nomogram. Put in your own paths and columns.
#
# Where this departs from the paper (docs/methods.md has each step):
# - ICC, selection and the LASSO's penalty are fitted inside each fold, or held-out figures would be
#   too good. The penalty is chosen in inner folds, since training AUROC rewards overfitting.
# - Signatures are calibrated in inner folds, since selection overstates what it keeps. The nomogram
#   learns from out-of-fold signatures, or it would trust them too much.
# - Repeated cross-validation repeats the selection and picks no model, so its AUROCs stay fair.
# - ICC is between readers alone. Between scanners it needs repeat scans, as `second_image`.
# - Numbers always get Mann-Whitney's test, so that every fold uses one test.
# The paper leaves these open, so they are ours: stepwise goes by AIC, the initial bias is
# log(positives / negatives), and the fused signature selects among all three phases' features.
title: MSI from triphasic CT
patients: data/patients.csv
id: patient
site: hospital
targets:
  msi: {any_of: [MLH1, MSH2, MSH6, PMS2], positive: [lost], negative: [intact]}
external:
  centre_2: {where: {hospital: [Harbour]}}
split: {test: 0, folds: 5, seed: 0}
repeated_cv: {repeats: 10}

sources:
  # The paper tries age, sex, side, CEA, CA125, CA19-9, cT, cN and the largest diameter.
  clinical: {kind: table, columns: [age, sex, side, stage, cea]}
  independent: {kind: table, columns: [age, side, cea]}     # the nomogram's columns in the paper
  arterial: &phase
    kind: radiomics
    modality: ct
    image: "data/ct/{patient}/arterial.nii.gz"              # or a folder of DICOM files
    mask: "data/ct/{patient}/tumour.nii.gz"                 # the paper draws one for each phase
    second_mask: "data/ct/{patient}/second.nii.gz"          # or `perturb: true`
  venous: {<<: *phase, image: "data/ct/{patient}/venous.nii.gz"}
  delayed: {<<: *phase, image: "data/ct/{patient}/delayed.nii.gz"}

models:
  arterial: &signature
    source: arterial
    max_missing: 1
    clip: 0
    impute: median
    select: [{icc: 0.8}, {mann_whitney: 0.05}, lasso, stepwise]
    learner: logistic
    grid: {C: 1e6}                                          # all but unpenalised
  venous: {<<: *signature, source: venous}
  delayed: {<<: *signature, source: delayed}
  fused: {<<: *signature, source: [arterial, venous, delayed]}
  clinical: {<<: *signature, source: clinical, select: [{mann_whitney: 0.05}, stepwise]}

ensembles:
  nomogram:
    method: stack
    of: [delayed]
    with: independent
    max_missing: 1
    impute: median
    learner: logistic
    grid: {C: 1e6}

primary: nomogram
