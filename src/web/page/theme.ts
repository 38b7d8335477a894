const THEME = 'sagaloop.theme';

const system = matchMedia('(prefers-color-scheme: dark)');
system.addEventListener('change', applyTheme);

const systemTheme = (): string => (system.matches ? 'dark' : 'light');

export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? systemTheme();
}

/** To switch back to the system's theme is to follow the system again. */
export function switchTheme(): void {
  const next = document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}
