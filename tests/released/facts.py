"""A public surface as text, a line of facts for each subject, and what breaks a recorded one."""

from collections import defaultdict

# Most facts are offers to a caller, and none may go. These two kinds are burdens on a caller, who
# must send what is needed and cope with what is given, so none may be added.
BURDENS = ("needs ", "gives ")


def to_text(subjects):
    """`subjects` holds pairs of a name, whose parts are joined by " > ", and its facts."""
    merged = defaultdict(set)
    for subject, facts in subjects:
        merged[subject].update(facts)
    lines = (f"{name}: {'; '.join(sorted(merged[name])) or 'exists'}\n" for name in sorted(merged))
    return "".join(lines)


def _from_text(text):
    lines = (line.split(": ", 1) for line in text.splitlines())
    return {subject: set(facts.split("; ")) - {"exists"} for subject, facts in lines}


def breaks(released_text, current_text):
    released, current = _from_text(released_text), _from_text(current_text)
    gone = released.keys() - current.keys()
    for subject, facts in released.items():
        if subject not in gone:
            for fact in sorted(facts ^ current[subject]):
                if fact in facts and not fact.startswith(BURDENS):
                    yield f"{subject}: no longer {fact}"
                elif fact not in facts and fact.startswith(BURDENS):
                    yield f"{subject}: now {fact}"
        elif subject.rpartition(" > ")[0] not in gone:
            yield f"{subject}: is gone"
