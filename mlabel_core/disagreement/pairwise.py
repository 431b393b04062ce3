from mlabel_core.disagreement.assessors.pairwise import Pairwise as Pairwise
