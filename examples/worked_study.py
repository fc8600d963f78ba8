# %% [markdown]
# # A study from start to finish
#
# Run this as a script, or open it as a notebook in VS Code or with Jupytext. It makes its own synthetic extracts:
# for real data, set `cdm` to your folder. Everything is written under `worked-study/`.

# %%
from pathlib import Path

import polars as pl

from omop_t2d import Study

folder = Path("worked-study")
Study(folder / "first").synth(people=3000, genotypes=False)
cdm = folder / "first" / "cdm"

# %% [markdown]
# ## Look before you analyse
#
# Settings are a study file, or a dict of the same shape. This study widens the gap before diagnosis, and fits one
# baseline only.

# %%
study = Study(folder / "results", config={"features": {"gap_days": 60}, "compare": {"baselines": ["lr"]}})
print(study.check(cdm)["lab_audit"])

# %% [markdown]
# ## The cohort
#
# Each stage returns its main table as a polars frame. `table` and `query` reach the others.

# %%
members = study.cohort(cdm)
print(study.table("balance"))
a_case = members.filter("is_case")["person_id"][0]
print(study.explain(a_case)["evidence"])

# %% [markdown]
# ## The model and its subtypes

# %%
study.train(subtypes="auto")
print(study.compare().filter(metric="auroc"))
print(study.table("subtype_code").filter(pl.col("rank") <= 2)["subtype", "concept_name", "odds_ratio"])

# %% [markdown]
# ## Do the subtypes predict anything?

# %%
study.biomarkers()
study.outcomes()
print(study.query("SELECT endpoint, grouping, comparison, verdict FROM concordance_difference WHERE headline"))

# %% [markdown]
# ## Figures, and results to share
#
# In a notebook, a figure or the study itself shows inline as the last line of a cell.

# %%
figure = study.figure(next(iter(study.figures())))
figure.savefig(folder / "cohort.pdf")
study.export()
study  # noqa: B018

# %% [markdown]
# ## Does it hold elsewhere?

# %%
Study(folder / "second", seed=1).synth(people=3000, genotypes=False)
elsewhere = Study(folder / "elsewhere")
elsewhere.predict(study.out / "model", folder / "second" / "cdm")
print(elsewhere.table("subtype_replication"))
