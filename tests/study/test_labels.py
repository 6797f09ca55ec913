from msiscreen.study.config.study import Target
from msiscreen.study.labels import read_labels

MSI = Target(column="x", positive=["MSI-H"], negative=["MSS", "MSI-L"], unknown=["failed"])


def labels(table, target=MSI):
    return list(read_labels(table, "msi", target, table.cells.index).fillna(-1))


def test_labels_match_whole_in_any_letter_case(column_of):
    table = column_of(["msi-h ", "MSI-L", "Mss", "", "N/A", "Failed"])
    assert labels(table) == [1, 0, 0, -1, -1, -1]


def test_a_strange_label_gives_one_message_for_all_its_rows(column_of, refusal):
    message = refusal(labels, column_of(["MSS", "MSI", "msi"]))
    assert "row 3 (patient P1): 'MSI' in 'x' is neither" in message
    assert "as in 1 more rows" in message


def test_a_left_out_patients_label_is_no_mistake(column_of):
    table = column_of(["MSS", "MSI"])
    assert read_labels(table, "msi", MSI, table.cells.index[:1]).isna().tolist() == [False, True]


def test_any_lost_stain_is_positive_and_only_all_intact_negative(table_of):
    table = table_of("patient,MLH1,PMS2\nA,-,\nB,+,+\nC,+,\nD,+,-\n")
    target = Target(any_of=["MLH1", "PMS2"], positive=["-"], negative=["+"])
    assert labels(table, target) == [1, 0, -1, 1]
