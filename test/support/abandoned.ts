/**
 * Wraps a server's async listener. Tests kill their clients, also in mid-request, and the read that
 * fails then would end the run as an unhandled rejection. Any other failure still does.
 */
export const ignoringAbandoned = (listener) => async (request, response) => {
  const { socket } = request;
  try {
    await listener(request, response);
  } catch (error) {
    if (!socket.destroyed) throw error;
  }
};
