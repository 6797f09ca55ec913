wildcard_constraints:
    imported=one_of(plan.imported),


rule fit_imported:
    localrule: True
    input:
        PATIENTS,
    output:
        directory("results/{target}/models/{imported}"),
    params:
        spec=lambda w: specs.table("fit_imported", plan.imported[w.imported]),
        table=lambda w: Untracked(plan.imported[w.imported]),
    log:
        "logs/fit_imported/{target}/{imported}.log",
    script:
        "../scripts/fit_imported.py"


rule score_imported:
    localrule: True
    input:
        patients=PATIENTS,
        fits=rules.fit_imported.output[0],
    output:
        "results/{target}/scores/{imported}.csv",
    params:
        spec=lambda w: specs.table("score_imported", plan.imported[w.imported]),
        table=lambda w: Untracked(plan.imported[w.imported]),
    log:
        "logs/score_imported/{target}/{imported}.log",
    script:
        "../scripts/score_imported.py"
