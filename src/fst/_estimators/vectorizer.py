"""`Vectorizer`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from fst._data.inputs import as_texts, require_terms
from fst._data.terms import as_terms
from fst._data.tokenising import Learned, learn_terms, learn_unnamed
from fst._data.vocabulary import Vocabulary
from fst._estimators.base import Fitted
from fst._util import cached_property, public
from fst._util.checks import whole_number
from fst._util.messages import option
from fst._util.types import Array, Sparse


@public
class Vectorizer(TransformerMixin, Fitted, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count the words, substrings or k-mers of texts, as a scikit-learn transformer.

    For words and substrings it gives what ``CountVectorizer`` gives, many times faster, except that
    Unicode text gets one spelling, and that marks and joiners stay in their word. The result is a
    SciPy ``csr_array`` of int64.

    Parameters
    ----------
    terms : str, default "words"
        How a text is tokenised. Text is put in lower case first.

        - "words": runs of two or more letters, digits or underscores. "words:1-2" adds pairs.
        - "chars": every substring of 1 to 5 characters of each word, with a space at both ends of
          the word. "chars:3-6" sets the lengths. Use it for the smallest models, and for text
          without spaces.
        - "dna": 8-mers in upper case, or those of another length as in "dna:6". U is T, and a
          window with any other character is skipped.
        - "dna-canonical": the same, with a k-mer and its reverse complement under the lesser name.

        Kinds combine, as in "chars+words:1-2". The substrings' names then begin with "*".
    min_df : int, default 1
        Keep only the terms that occur in at least this many texts.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. The result does not depend on it.

    Examples
    --------
    >>> vectorizer = fst.Vectorizer(terms="chars:3", min_df=2)
    >>> X = vectorizer.fit_transform(["my card", "your cards"])
    >>> vectorizer.get_feature_names_out().tolist()
    [' ca', 'ard', 'car']
    >>> vectorizer.transform(["Carry a card"]).toarray()
    array([[2, 1, 2]])
    """

    _learned: Learned | None = None
    """What fitting found. One that is loaded, or has several kinds, has only its vocabulary."""

    def __init__(self, terms: str = "words", *, min_df: int = 1, n_jobs: int | None = None) -> None:
        self.terms = terms
        self.min_df = min_df
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the terms of texts.

        Parameters
        ----------
        X : iterable of str
            A list, array, Series or iterator of texts.
        y
            Not used.

        Examples
        --------
        >>> fst.Vectorizer().fit(["Red wine", "red sky"]).get_feature_names_out().tolist()
        ['red', 'sky', 'wine']
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Sparse:
        """Learn the terms of texts, and count them. Gives texts x terms.

        Parameters
        ----------
        X, y
            As for `fit`.

        Examples
        --------
        >>> fst.Vectorizer("dna:2").fit_transform(["acgNAC", "CGU"]).toarray()
        array([[2, 1, 0],
               [0, 1, 1]])
        """
        terms = as_terms(self.terms)
        min_df = whole_number(self.min_df, option("min_df"), 1)
        texts = as_texts(X)
        if len(terms.kinds) > 1:
            counts, names = learn_terms(texts, terms, min_df, self.n_jobs, np.int64)
            require_terms(counts, terms, min_df)
            self._learned = None
            self._vocabulary = Vocabulary(len(names), names, terms)
        else:
            counts, learned = learn_unnamed(texts, terms, min_df, self.n_jobs, np.int64)
            require_terms(counts, terms, min_df)
            self.__dict__.pop("_vocabulary", None)
            self._learned = learned
        return counts

    def transform(self, X: Iterable[str]) -> Sparse:
        """Count the learned terms in texts. Gives texts x terms.

        Parameters
        ----------
        X : iterable of str
            As for `fit`.

        Examples
        --------
        >>> fst.Vectorizer().fit(["red sky"]).transform(["red, red wine"]).toarray()
        array([[2, 0]])
        """
        self._check_fitted()
        return (self._learned or self._vocabulary).count(as_texts(X), self.n_jobs, np.int64)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The term of each column, sorted.

        Parameters
        ----------
        input_features
            Not used.

        Examples
        --------
        >>> fst.Vectorizer("words:2").fit(["a red, red wine"]).get_feature_names_out().tolist()
        ['red red', 'red wine']
        """
        self._check_fitted()
        return np.array(self._vocabulary.names)

    @cached_property
    def _vocabulary(self) -> Vocabulary:  # type: ignore[override]
        assert self._learned
        names = self._learned.names()
        return Vocabulary(len(names), names, self._learned.terms)

    def __sklearn_is_fitted__(self) -> bool:
        return self._learned is not None or super().__sklearn_is_fitted__()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if state.pop("_learned", None):
            state["_vocabulary"] = self._vocabulary.state()
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags
