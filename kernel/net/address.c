/* The two ends of an AF_INET socket: binding, connecting, and which packets they admit. */
#include "socket.h"

static struct endpoint endpoint_of(const struct sockaddr_in *name)
{
	return (struct endpoint){ ntohl(name->sin_addr), ntohs(name->sin_port) };
}

int inet_bind(struct socket *socket, const struct socket_name *name)
{
	struct endpoint local = endpoint_of(&name->inet);
	int err;

	if (name->length < (int)sizeof(name->inet))
		return -EINVAL;
	/* A name of all zeroes is taken for the wildcard, as on Linux. */
	if (name->family != AF_INET && (name->family != AF_UNSPEC || name->inet.sin_addr))
		return -EAFNOSUPPORT;
	if (local.address != INADDR_ANY && !ip_is_local(local.address))
		return -EADDRNOTAVAIL;
	mutex_lock(&net_lock);
	err = socket->protocol->bind(socket, local);
	if (!err)
		socket->requested = local;
	mutex_unlock(&net_lock);
	return err;
}

/* A socket that sends or connects before it binds gets a port that is free. */
static int route(struct socket *socket, struct endpoint to, struct flow *flow)
{
	if (!socket->local.port && socket->protocol->bind(socket, socket->local))
		return -EAGAIN;
	*flow = (struct flow){
		.from = socket->local,
		.to = to,
		.protocol = socket->ip_protocol,
		.ttl = socket->options.ttl,
		.tos = socket->options.tos,
	};
	return ip_route(&flow->from.address, &flow->to.address, socket->options.broadcast);
}

int socket_route(struct socket *socket, const struct sockaddr_in *name, struct flow *flow)
{
	if (!name)
		return socket->connected ? route(socket, socket->peer, flow) : -EDESTADDRREQ;
	if (name->sin_family != AF_INET && name->sin_family != AF_UNSPEC)
		return -EAFNOSUPPORT;
	if (socket->protocol->uses_ports && !name->sin_port)
		return -EINVAL;
	return route(socket, endpoint_of(name), flow);
}

static int connect(struct socket *socket, struct endpoint peer)
{
	struct flow flow;
	int err = route(socket, peer, &flow);

	if (err)
		return err;
	if (socket->local.address == INADDR_ANY)
		socket->local.address = flow.from.address;
	socket->peer = flow.to;
	socket->connected = true;
	return 0;
}

/* Also gives back whatever part of the local end the program did not choose itself. */
static void disconnect(struct socket *socket)
{
	socket->connected = false;
	socket->peer = (struct endpoint){ 0 };
	socket->local.address = socket->requested.address;
	if (!socket->requested.port && socket->protocol->unbind)
		socket->protocol->unbind(socket);
}

int inet_connect(struct socket *socket, const struct socket_name *name,
		 bool may_wait __maybe_unused)
{
	int err = 0;

	/* To disconnect, the family alone is enough. */
	if (name->family != AF_UNSPEC && name->length < (int)sizeof(name->inet))
		return -EINVAL;
	mutex_lock(&net_lock);
	if (name->family == AF_INET)
		err = connect(socket, endpoint_of(&name->inet));
	else if (name->family == AF_UNSPEC)
		disconnect(socket);
	else
		err = -EAFNOSUPPORT;
	mutex_unlock(&net_lock);
	return err;
}

int inet_get_name(struct socket *socket, bool of_peer, struct socket_name *name)
{
	struct endpoint endpoint;

	mutex_lock(&net_lock);
	endpoint = of_peer ? socket->peer : socket->local;
	mutex_unlock(&net_lock);
	*name = (struct socket_name){ sizeof(name->inet), .inet = endpoint_to_sockaddr(endpoint) };
	return of_peer && !endpoint.port ? -ENOTCONN : 0;
}

bool socket_matches(const struct socket *socket, struct endpoint from, struct endpoint to)
{
	const struct endpoint *local = &socket->local, *peer = &socket->peer;

	if (local->address != INADDR_ANY && local->address != to.address)
		return false;
	if (peer->address != INADDR_ANY && peer->address != from.address)
		return false;
	return !socket->protocol->uses_ports ||
	       (local->port == to.port && (!peer->port || peer->port == from.port));
}
