from jiyi.text.once import once, reading_once


def test_a_text_is_read_once_within_a_piece_of_work_and_is_not_kept_after_it():
    read = []
    length = once(lambda text: read.append(text) or len(text))
    with reading_once() as readings:
        assert [length("ab"), length("ab"), length("abc")] == [2, 2, 3]
    with reading_once(readings):
        length("ab")
    assert read == ["ab", "abc"]
    with reading_once():
        length("ab")
    length("ab")
    length("ab")
    assert read.count("ab") == 4
