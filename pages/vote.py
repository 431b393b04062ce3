from mlabel_core.ui.navigation import enter
from mlabel_core.ui.vote.presenter import show_presenter

# A voter's link, /vote?key=…, never gets here: ui/vote/phone.py answers it.
enter()
show_presenter()
