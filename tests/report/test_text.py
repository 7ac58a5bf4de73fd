from mirrorpoll.report.text import one_line, printable


def test_terminal_controls_go_and_words_stay():
    assert printable("a\x1b[31m\x07\x9b\u202eb\ud83d") == "a[31mb"
    assert printable("Žluťoučký\r\n[red]\t日本") == "Žluťoučký\n[red]\t日本"


def test_one_line_is_cut_to_length():
    assert one_line(" a\n b ") == "a b"
    assert one_line("abcdefghijk", 8) == "abcde..."
