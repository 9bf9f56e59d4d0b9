// Widget labels call into MathJax 2, and the site has a later one.
window.addEventListener("DOMContentLoaded", function () {
  if (window.MathJax && !MathJax.Hub) MathJax.Hub = { Queue: function () {} };
});
