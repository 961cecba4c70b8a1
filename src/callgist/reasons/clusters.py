"""Finds clusters among unit vectors, and how many there are."""

import numpy as np

from callgist.arrays import Floats, Ints, unit

# Chosen on banking77 and clinc150: whole, in uneven samples, and with small talk mixed in.
_NEIGHBOURS, _STEPS = 20, 3
_APART, _APART_UNSMOOTHED = 0.22, 0.72  # mean cosine distance at which two clusters stay two
_FADE = 0.85  # of the gap between those two, for each neighbour that smooths
_SMALL, _ABSORBS = 0.2, 0.15  # a cluster under this share of a typical one joins a larger one that is this similar
_NEVER_SMALL = 0.01  # of all requests
_POINTS_A_NEIGHBOUR = 70
_TYPICAL_WEIGHT = 100  # requests
_ALIKE = 0.65  # Centroids this similar are one reason in two wordings. Chosen on dstc11-insurance.


def centre_of(vectors: Floats, typical: Floats) -> Floats:
    """Return what all the requests share. A few say little about that, so typical requests count too."""
    return (vectors.sum(axis=0) + _TYPICAL_WEIGHT * typical.mean(axis=0)) / (len(vectors) + _TYPICAL_WEIGHT)


def nearest(vectors: Floats, centroids: Floats) -> tuple[Ints, Floats]:
    """Return each vector's most similar centroid, and the similarity."""
    blocks = (vectors[at : at + 10_000] @ centroids.T for at in range(0, len(vectors), 10_000))
    places, similarities = zip(*((block.argmax(axis=1), block.max(axis=1)) for block in blocks), strict=True)
    return np.concatenate(places), np.concatenate(similarities)


def _smoothed(vectors: Floats, neighbours: int) -> Floats:
    """Move each vector towards those that share its neighbours, so that a cluster of any shape contracts."""
    from scipy.sparse import csr_array, eye_array

    count = len(vectors)
    near = np.argpartition(-vectors @ vectors.T, neighbours, axis=1)[:, : neighbours + 1]
    links = csr_array((np.ones(near.size), near.ravel(), np.arange(0, near.size + 1, neighbours + 1)), (count, count))
    graph = csr_array((links @ links.T).multiply(links + links.T > 0))
    graph.data /= 2 * (neighbours + 1) - graph.data  # Jaccard
    graph = graph - 0.5 * eye_array(count)
    for _ in range(_STEPS):
        vectors = unit(graph @ vectors)
    return vectors


def _centroids(vectors: Floats, cluster: Ints) -> tuple[Floats, Ints]:
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(totals, cluster, vectors)
    return unit(totals), sizes


def find_centroids(vectors: Floats, wanted: int | None = None) -> Floats:
    """Return a centroid for each cluster. This is quadratic, so give it a sample of a few thousand vectors."""
    from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(vectors) <= (wanted or 1):
        return vectors
    neighbours = min(_NEIGHBOURS, len(vectors) // _POINTS_A_NEIGHBOUR)
    moved = _smoothed(vectors, neighbours) if neighbours else vectors
    tree = linkage(squareform(np.clip(1 - moved @ moved.T, 0, 2), checks=False), "average")
    if wanted:
        return _centroids(vectors, cut_tree(tree, wanted)[:, 0])[0]
    apart = _APART + (_APART_UNSMOOTHED - _APART) * _FADE**neighbours
    cluster = fcluster(tree, apart, "distance") - 1
    centroids, sizes = _centroids(vectors, cluster)
    if len(large := np.flatnonzero(sizes >= min(_SMALL * np.median(sizes[cluster]), _NEVER_SMALL * len(vectors)))):
        host, similarity = nearest(centroids, centroids[large])
        cluster = np.where(similarity > _ABSORBS, large[host], np.arange(len(sizes)))[cluster]
    return _merged(*_centroids(vectors, cluster))


def _merged(centroids: Floats, sizes: Ints) -> Floats:
    """Join the two most similar clusters, for as long as any are alike."""
    while (similar := np.triu(centroids @ centroids.T, 1)).max() > _ALIKE:
        kept, gone = divmod(int(similar.argmax()), len(similar))
        centroids[kept] = unit(centroids[kept] * sizes[kept] + centroids[gone] * sizes[gone])
        sizes[kept] += sizes[gone]
        centroids, sizes = np.delete(centroids, gone, axis=0), np.delete(sizes, gone)
    return centroids
