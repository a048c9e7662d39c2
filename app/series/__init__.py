"""The dialogs that edit a series, show what a change does to its episodes, and save, open and delete one."""
