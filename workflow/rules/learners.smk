rule fit_learner:
    input:
        patients=PATIENTS,
        rows=lambda w: specs.rows_of(w.learner),
        second=lambda w: specs.second_rows_of(w.learner),
    output:
        directory("results/{target}/models/{learner}"),
    log:
        "logs/fit_learner/{target}/{learner}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_learner")
    resources:
        **needs.resources("fit_learner"),
    params:
        spec=lambda w: specs.fit(w.learner),
    script:
        "../scripts/fit_learner.py"


rule score_learner:
    input:
        patients=PATIENTS,
        rows=lambda w: specs.rows_of(w.learner),
        fits=rules.fit_learner.output[0],
    output:
        "results/{target}/scores/{learner}.csv",
        apparent="results/{target}/apparent/{learner}.csv",
    log:
        "logs/score_learner/{target}/{learner}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("score_learner")
    resources:
        **needs.resources("score_learner"),
    params:
        spec=spec_of("score_learner"),
    script:
        "../scripts/score_learner.py"
