from hypothesis import given
from hypothesis import strategies as st

from mirrorpoll.backends.local.prefix_tree import PrefixTree

sequences = st.lists(st.integers(0, 2), min_size=1, max_size=6)


def add(tree, tokens):
    path = []
    tree.follow(path, tokens)
    found = len(path)
    tree.reserve(len(tokens) - found)
    for token in tokens[found:]:
        tree.append(path, token)
    return path, found


@given(st.lists(st.tuples(sequences, st.booleans()), min_size=10, max_size=60))
def test_a_slot_always_holds_the_prefix_that_its_holders_expect(script):
    tree, content, held = PrefixTree(12), {}, []
    for tokens, keep in script:
        while tree.room < len(tokens):
            path, _, kept = held.pop(0)
            tree.release(path, keep=kept)
        path, found = add(tree, tokens)
        content |= {path[end]: tokens[: end + 1] for end in range(found, len(tokens))}
        held.append((path, tokens, keep))
        for path, own, _ in held:
            assert [content[slot] for slot in path] == [own[: n + 1] for n in range(len(own))]
        assert tree.room == 12 - len({slot for path, _, _ in held for slot in path})
    assert set(content) <= set(range(12))


def test_the_longest_unused_conversation_loses_its_end_first():
    tree = PrefixTree(6)
    for tokens in ([1, 1, 1], [2, 2, 2], [3]):
        tree.release(add(tree, tokens)[0], keep=True)
    assert add(tree, [2, 2, 2])[1] == 3
    assert add(tree, [1, 1, 1])[1] == 2
