// Starts the page, which until now looks as it must where scripts are forbidden.

for (const node of document.querySelectorAll(".without-script")) node.remove();
for (const node of document.querySelectorAll(".with-script")) node.removeAttribute("hidden");

followTheme();
followHistory();
// The table and the tree come first, since they may bring a scroll bar that narrows the charts.
if (byId("marks")) showMarkTable();
showTree(byId("tree"), inputById("search"), inputById("notable"));
if (byId("panels")) showTimeline();
