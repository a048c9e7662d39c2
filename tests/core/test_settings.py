from core.settings import Settings, SettingsFile


def turn_dark(settings):
    return settings.model_copy(update={"theme": "dark"})


def test_one_bad_value_costs_no_other_setting(tmp_path):
    (tmp_path / "settings.json").write_text('{"theme": "blue", "mcp_enabled": true, "newer": 1}', encoding="utf-16")
    SettingsFile(tmp_path).update(turn_dark)
    assert SettingsFile(tmp_path).read() == Settings(theme="dark", mcp_enabled=True, newer=1)


def test_a_file_that_is_not_json_is_kept_beside_its_replacement(tmp_path):
    (tmp_path / "settings.json").write_text('{"mcp_enabled": true,}')
    assert SettingsFile(tmp_path).update(turn_dark) == Settings(theme="dark")
    assert (tmp_path / "settings.invalid.json").read_text() == '{"mcp_enabled": true,}'
