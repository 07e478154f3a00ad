import numpy as np
from scipy.optimize import rosen, rosen_der

from backtest.extending import Search, accept_trial, begin_search, kernel, step_uphill


@kernel
def tell(search, height):
    return not accept_trial(search, height) or step_uphill(search)


def test_a_curved_ridge_is_climbed_with_no_knowledge_of_its_curvature():
    search = Search.empty(3)
    search.trial[:] = -1.2, 1.0, 0.5
    begin_search(search)
    for _ in range(150):
        search.slope[:], search.curvature[:] = -rosen_der(search.trial), np.eye(4) * 500
        if not tell(search, -rosen(search.trial)):
            break
    np.testing.assert_allclose(search.trial, 1, atol=1e-5)
