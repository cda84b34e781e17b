# The public names and their homes. `lazy_loader` reads this file, and so do type checkers.
from . import criteria as criteria
from ._data.counts import ClassCounts as ClassCounts
from ._data.dataset import Dataset as Dataset
from ._data.subset import Subset as Subset
from ._estimators.classifier import Classifier as Classifier
from ._estimators.naive_bayes import BernoulliNB as BernoulliNB
from ._estimators.naive_bayes import ComplementNB as ComplementNB
from ._estimators.naive_bayes import LinearNB as LinearNB
from ._estimators.naive_bayes import MultinomialNB as MultinomialNB
from ._estimators.selector import FeatureSelector as FeatureSelector
from ._estimators.vectorizer import Vectorizer as Vectorizer
from ._export import export as export
from ._models.report import Report as Report
from ._models.selection import Interrupted as Interrupted
from ._models.selection import Selection as Selection
from ._read.counting import count as count
from ._read.merge import merge as merge
from ._read.predict import predict as predict
from ._read.reading import read as read
from ._read.train import train as train
from ._scoring.multinomial import MultinomialModel as MultinomialModel
from ._scoring.scores import score as score
from ._search.search import search as search
from ._store import load as load
from ._store import save as save
from ._workflow.evaluate import evaluate as evaluate
from ._workflow.evaluation import Evaluation as Evaluation
from ._workflow.select import select as select

__version__: str
