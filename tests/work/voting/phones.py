import itertools
import json

import msgspec

from mlabel_core.work.voting.poll import Poll, with_rules
from mlabel_core.work.work import Work

_ids = itertools.count(10**8)


def work_on(project, store=None, **rules):
    work = Work(with_rules(project, **rules), store)
    work.edit(lambda same: same, needs_saving=True)
    return work


class Phone:
    """Speaks to a vote as phone.js does."""

    def __init__(self, work, name):
        self.work, self.secret, self.hand, self.cards, self.replies = work, f"{next(_ids):032x}", [], {}, []
        self.send(name=name)

    def send(self, **message):
        sent = json.dumps({"secret": self.secret, "hand": self.hand, **message}).encode()
        (self.reply,) = json.loads(msgspec.json.encode(Poll(self.work).replies([sent])))
        self.replies.append(self.reply)
        self.hand, self.cards = self.reply.get("hand", []), self.cards | self.reply.get("cards", {})
        return self.reply

    def tap(self, value, item=None, question=0):
        item = self.hand[0] if item is None else item
        return {"id": str(next(_ids)), "item": item, "question": self.reply["questions"][question][0], "value": value}

    def vote(self, value, item=None):
        tap = self.tap(value, item)
        self.send(taps=[tap])
        return tap
