// A page's search form takes effect as it is filled in, and `/` leads to it.

const TYPING_PAUSE_MS = 150;

/** The fields go into the address, where the sort and anything else stay as they are. */
function addressFor(form: HTMLFormElement): URL {
  const url = new URL(location.href);
  url.searchParams.delete('page');
  for (const [name, value] of new FormData(form)) {
    if (value) url.searchParams.set(name, String(value));
    else url.searchParams.delete(name);
  }
  return url;
}

export function searchWhileTyping(refresh: () => void): void {
  let timer: number | undefined;
  function search(event: Event): void {
    const form = (event.target as Element).closest('form');
    if (!form) return;
    event.preventDefault();
    const address = addressFor(form);
    window.clearTimeout(timer);
    timer = window.setTimeout(() => {
      history.replaceState(null, '', address);
      refresh();
    }, TYPING_PAUSE_MS);
  }
  document.addEventListener('input', search);
  document.addEventListener('submit', search);

  document.addEventListener('keydown', (event) => {
    const field = document.querySelector<HTMLInputElement>('input[type=search]');
    if (!field || event.key !== '/' || event.target === field) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
}
