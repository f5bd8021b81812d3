import matplotlib.pyplot as plt
import pandas as pd

import hcl


def test_long_categories_keep_distinct_names():
    drugs = ["alcohol", "heroin"] * 10
    X = pd.DataFrame({"use": [f"Primary substance of abuse: {drug}" for drug in drugs]})
    model = hcl.SoftNGLVQClassifier(1, random_state=0).fit(X, drugs)
    (ax,) = hcl.plot_curves(model, ax=plt.Figure().subplots())
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert names == ["Primary s… alcohol (50%)", "Primary s…: heroin (50%)"]
