"""Files that released versions wrote. They are never written again.

`version1` is from commit 5844e72. `expected.npz` has what that commit read and predicted from them.
The paper preset's weights repeat a short pattern, so that its file packs small. The studies
`command` and `function` lost their licence after five calls, and `flow` after one. `export` waits
for its first cases, and `recorded` was stopped at a checkpoint.
"""
