INSIDE = "Testing.application.inside.csf_dissemination"


def test_phantoms_train_a_model_whose_nomogram_follows_a_new_patients_age(equipped, tmp_path):
    model = equipped.call(f"{INSIDE}:train_on_phantoms", folder=tmp_path)
    found = equipped.call(f"{INSIDE}:apply_then_change_the_age", model=model, ages=["3", "9,5"])
    young, old = found["shown"]
    totals = [float(one["marks"]["Total points"].split()[0]) for one in (young, old)]
    assert found["measured_once"]
    assert [one["marks"]["Age (years)"].split(":")[0] for one in (young, old)] == ["3", "9.5"]
    assert totals[0] > totals[1]
    assert young["picture"] != old["picture"]
    assert f"{totals[1]} points in total" in old["words"]
    assert "of the 24 training patients" in old["words"]
