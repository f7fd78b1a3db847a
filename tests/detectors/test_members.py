import numpy as np
import pytest
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.inne import INNE
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture

from lotus_od.detectors.members import Member, Reference, families, l1, score_members
from lotus_od.detectors.members.scaling import SCALINGS, apply_scaling
from lotus_od.detectors.spaces import WIDE, grid

EVERY_KIND = [spec for spec in grid(WIDE) if spec.params["trim"] == 0.3]


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def rows():
    return (rng().gamma(2, size=(300, 7)) @ (np.eye(7) - 0.1)).astype(np.float32)


@pytest.fixture(scope="module")
def new():
    return (2 * rng(1).normal(size=(12, 7))).astype(np.float32)


@pytest.mark.parametrize("seed", range(20))
def test_neighbour_distances_equal_the_dense_formula_with_one_match_skipped(seed):
    random = rng(seed)
    size, width = random.integers(3, 200), random.integers(1, 13)
    points = random.normal(size=(size, width)).round(seed % 3).astype(np.float32)
    queries = np.vstack([points[:5], random.normal(size=(5, width)).astype(np.float32)])
    k = int(random.integers(1, size))
    distances = np.sort(cdist(queries, points, "cityblock"), axis=1)
    expected = [(row[1:] if row[0] == 0 else row)[:k].mean() for row in distances]
    found = l1.mean_neighbour_distance(queries, points.T.copy(), k)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)

    nearest = l1.nearest_points(queries, points.T.copy(), k)
    reached = np.take_along_axis(cdist(queries, points, "cityblock"), nearest, axis=1)
    np.testing.assert_allclose(np.sort(reached, axis=1), distances[:, :k], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("peer", "score"), [(ECOD, families.score_ecod), (COPOD, families.score_copod)]
)
def test_tail_scores_equal_pyod_on_single_new_rows(rows, new, peer, score):
    expected = [peer().fit(rows).decision_function(row[None])[0] for row in new]
    np.testing.assert_allclose(score(families.fit_tails(rows, rng()), new), expected, rtol=1e-5)


def test_inne_equals_pyod_on_the_same_spheres(rows, new):
    state = families.fit_inne(rows, rng(), spheres=8)
    peer = INNE(n_estimators=len(state["radii"]), max_samples=8).fit(rows)
    peer._centroids, peer._centroids_radius = state["centres"], state["radii"]
    peer._ratio = state["isolation"]
    queries = np.vstack([new, rows[:20] + 0.01])
    np.testing.assert_allclose(
        families.score_inne(state, queries), peer.decision_function(queries), atol=1e-5
    )


def test_pca_is_the_reconstruction_error(rows, new):
    pca = PCA(0.7).fit(rows)
    expected = np.linalg.norm(new - pca.inverse_transform(pca.transform(new)), axis=1)
    state = families.fit_pca(rows, rng(), variance=0.7)
    np.testing.assert_allclose(families.score_ellipsoid(state, new), expected, rtol=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_gmm_is_the_negative_log_likelihood_up_to_a_constant(rows, new):
    peer = GaussianMixture(
        4, reg_covar=0.05, max_iter=15, init_params="k-means++", random_state=rng().integers(2**31)
    ).fit(rows.astype(float))
    ours = families.score_gmm(families.fit_gmm(rows, rng(), components=4), new) ** 2 / 2
    assert np.ptp(ours + peer.score_samples(new.astype(float))) < 1e-3


def test_cblof_measures_from_the_large_clusters_only():
    blobs = [rng(at).normal(20 * at, 1, (size, 2)) for at, size in enumerate((150, 140, 10))]
    X = np.vstack(blobs).astype(np.float32)
    large = KMeans(2, random_state=0).fit(X[:290])
    scores = families.score_cblof(families.fit_cblof(X, rng(), clusters=3), X)
    np.testing.assert_allclose(scores, large.transform(X).min(axis=1), atol=1e-3)


def test_mcd_agrees_with_scikit_learn_despite_a_masking_cluster():
    X = (rng().normal(size=(400, 4)) @ (np.eye(4) + 0.5)).astype(np.float32)
    X[:30] = rng(1).normal([9, -9, 9, -9], 0.3, (30, 4))
    ours = families.score_ellipsoid(families.fit_mcd(X, rng(), shrinkage=0.001), X)
    peer = np.sqrt(MinCovDet(support_fraction=0.8, random_state=0).fit(X).mahalanobis(X))
    assert np.corrcoef(ours, peer)[0, 1] > 0.99


def test_rank_scaling_gives_mid_ranks(rows):
    tied = rows[:100].round()
    scaled = apply_scaling(SCALINGS["rank"](tied, tied, np.zeros(7, bool)), tied)
    expected = ((rankdata(tied, axis=0) - 0.5) / 100 - 0.5) * 12**0.5
    np.testing.assert_allclose(scaled, expected, atol=1e-5)


def test_every_kind_of_member_finds_planted_outliers(planted):
    for spec, scores in score_members(EVERY_KIND, planted, seed=0):
        assert roc_auc_score(np.arange(600) < 6, scores) > 0.75, spec


def test_a_rows_score_is_the_same_alone_and_in_a_batch(planted):
    reference = Reference(planted, seed=0)
    rows = reference.units.apply(planted)
    for spec in EVERY_KIND:
        member = Member.fit(spec, reference)
        alone = [member.score(rows[[at]])[0] for at in (0, 17, 599)]
        assert alone == member.score(rows)[[0, 17, 599]].tolist(), spec


def test_trimming_unmasks_a_tight_cluster_of_outliers():
    X = rng().normal(size=(1000, 3))
    X[:50] = rng(1).normal(8, 0.01, (50, 3))
    small_k = [s for s in grid(WIDE) if s.params.get("share") == 0.02]
    specs = [s for s in small_k if s.params["scaling"] == "standard"]
    auc = {
        s.params["trim"]: roc_auc_score(np.arange(1000) < 50, x)
        for s, x in score_members(specs, X, 0)
    }
    assert auc[0] < 0.5
    assert auc[0.3] > 0.99
