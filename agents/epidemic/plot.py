"""Plots a sweep of the epidemic: python3 plot.py study.csv study.png"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

rows = pd.read_csv(sys.argv[1])
cases = rows[rows.name == "cases"].pivot_table(index="beta", columns="caution", values="value1")
print(cases.round(1))

figure, (totals, course) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
cases.plot(ax=totals, marker="o", ylabel="cases, mean of the seeds")
days = rows[(rows.name == "ill") & (rows.beta == rows.beta.max())]
# A run that is over has no more rows, and nobody ill.
ill = days.pivot_table(index="value1", columns=["caution", "seed"], values="value2", fill_value=0)
ill.T.groupby("caution").mean().T.plot(ax=course, xlabel="day", ylabel=f"ill, with beta = {rows.beta.max()}")
figure.savefig(sys.argv[2])
