from mlabel_core.disagreement.assessors.panel import Panel as Panel
