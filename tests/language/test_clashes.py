from boundmem.language import clashes


def test_texts_that_are_gone_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(clashes, "_MOST_STALE", 3)
    for number in range(20):
        old = f"The NAS is at 10.0.0.{number}."
        assert list(clashes.clashing("The NAS is at 10.0.1.1.", {old})) == [old]
    assert len(clashes._shelf(clashes.get_ident()).texts) <= 5
